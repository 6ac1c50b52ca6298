"""Compares a space file with the live ROS graph, and drafts one from it."""
