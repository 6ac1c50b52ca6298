"""What any process needs from ROS: the loop, names, the context, the stop latch and transforms."""
