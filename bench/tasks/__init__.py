"""Whole tasks in PyRoboSim and BabyAI: the Space against a plain tool-calling loop."""
