"""A house from PyRoboSim, and robots that fetch things in it. It needs the extra `house`."""
