# install: claude-agent-sdk langsmith[otel]
# runs: claude.conversation
# tools: mcp__weather__get_weather
import asyncio
import os
import time

os.environ.update(
    LANGSMITH_TRACING="true", LANGSMITH_OTEL_ENABLED="true", LANGSMITH_OTEL_ONLY="true"
)

import claude_agent_sdk as sdk
from common import QUESTION, start_tracing
from langsmith.integrations.claude_agent_sdk import configure_claude_agent_sdk

start_tracing()
configure_claude_agent_sdk()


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
time.sleep(3)  # LangSmith exports from a thread of its own.
