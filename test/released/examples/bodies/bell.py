# bell.py
import json

import rclpy

from plexa_ros.srv import CallTool, Discover


def discover(request, response):
    response.tools_json = json.dumps({"ring": {"description": "Ring the bell.", "parameters": {}}})
    return response


def call_tool(request, response):
    response.status = response.SUCCEEDED if request.tool == "ring" else response.VETOED
    return response


rclpy.init()
node = rclpy.create_node("bell")
node.create_service(Discover, "plexa/bodies/bell/discover", discover)
node.create_service(CallTool, "plexa/bodies/bell/call_tool", call_tool)
rclpy.spin(node)
