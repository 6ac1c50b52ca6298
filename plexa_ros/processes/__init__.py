"""What a process needs from the operating system. Nothing here imports ROS."""
