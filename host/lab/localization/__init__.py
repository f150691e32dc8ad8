"""Where the robot really went, from its odometers, its range readings and the known world."""
