# install: openlit claude-agent-sdk
# runs: claude_agent_sdk
# tools: mcp__weather__get_weather
# note: doubtful count: calls
import asyncio

import openlit

openlit.init(application_name="support", disable_metrics=True)

import claude_agent_sdk as sdk
from common import QUESTION


@sdk.tool("get_weather", "Gives the weather.", {"city": str})
async def weather(arguments):
    return {"content": [{"type": "text", "text": "sunny"}]}


async def main():
    options = sdk.ClaudeAgentOptions(
        model="claude-sonnet-4-6",
        system_prompt="Forecast.",
        tools=[],
        mcp_servers={"weather": sdk.create_sdk_mcp_server("weather", tools=[weather])},
        allowed_tools=["mcp__weather__get_weather"],
        env={"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
    )
    async with sdk.ClaudeSDKClient(options) as client:
        await client.query(QUESTION)
        async for _ in client.receive_response():
            pass


asyncio.run(main())
