# What the brain asks its user now, latched on plexa/question.
std_msgs/Header header
string id  # for plexa/answer; empty when no question is open
string text
float64 timeout_s  # from the header's stamp
