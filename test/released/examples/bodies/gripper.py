# gripper.py
from std_msgs.msg import Float64
from std_srvs.srv import Trigger

from plexa_ros import Body, ToolError, tool


class Gripper(Body):
    def on_start(self):
        self.node.create_subscription(Float64, "width", lambda m: self.set_state(width=m.data), 1)
        self.driver = self.node.create_client(Trigger, "close_gripper")

    @tool
    async def close(self):
        """Close the gripper."""
        if not self.driver.service_is_ready():
            raise ToolError("the driver is not running")
        reply = await self.wait_for(self.driver.call_async(Trigger.Request()), timeout_s=5)
        if not reply.success:
            raise ToolError(reply.message)


if __name__ == "__main__":
    Gripper().run()
