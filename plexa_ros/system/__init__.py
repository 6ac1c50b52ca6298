"""What any process needs from the operating system: files, HTTP, signals and output."""
