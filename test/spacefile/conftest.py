from test.support.motor_robot import robot as robot
