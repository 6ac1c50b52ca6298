"""A body's cameras.

look.py offers them as a tool, topic.py gets a new frame from a driver, and picture.py and pixels.py
turn a frame into a small JPEG. Those two import Pillow, so only a body with cameras loads them.
"""
