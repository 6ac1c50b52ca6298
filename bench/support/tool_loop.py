"""A LangGraph agent of the shape that RAI's ReAct agent has, whose tool calls a ROS service.

As there, the graph goes between a model's node and a tools' node, it is run with `stream`, and a
tool makes a blocking call on a client that an executor serves. Nothing is logged or traced.
RAI streams the model's reply and has a multi-threaded executor. The lean loop saves both costs.
"""

import json
import threading

import rclpy
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage
from langchain_core.runnables.config import get_executor_for_config
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import tools_condition
from rclpy.executors import MultiThreadedExecutor, SingleThreadedExecutor
from typing_extensions import TypedDict

from plexa_ros.srv import CallTool


class Transcript(TypedDict):
    messages: list


def tool_loop(url, is_lean):
    """Gives a function that does a task, and returns what each of its calls answered."""
    rclpy.init()
    node = rclpy.create_node("agent")
    client = node.create_client(CallTool, "plexa/bodies/cart/call_tool")
    executor = SingleThreadedExecutor() if is_lean else MultiThreadedExecutor()
    threading.Thread(target=rclpy.spin, args=[node, executor], daemon=True).start()

    @tool
    def push(number: int) -> str:
        """Push the cart once."""
        client.wait_for_service()
        request = CallTool.Request(tool="push", parameters_json=json.dumps({"number": number}))
        return client.call(request).status

    model = ChatOpenAI(model="instant", base_url=url, api_key="none", streaming=not is_lean)
    model = model.bind_tools([push])

    def ask(state, config):
        state["messages"].append(model.invoke(state["messages"], config))

    def act(state, config):
        calls = state["messages"][-1].tool_calls
        with get_executor_for_config(config) as pool:
            state["messages"].extend(pool.map(lambda call: push.invoke(call, config), calls))

    graph = StateGraph(Transcript).add_node("model", ask).add_node("tools", act)
    graph.add_edge(START, "model").add_edge("tools", "model")
    agent = graph.add_conditional_edges("model", tools_condition).compile()

    def run(task):
        messages = [SystemMessage("You drive a robot."), HumanMessage(task)]
        for _ in agent.stream({"messages": messages}, {"recursion_limit": 100}):
            pass
        return [each.content for each in messages if isinstance(each, ToolMessage)]

    return run
