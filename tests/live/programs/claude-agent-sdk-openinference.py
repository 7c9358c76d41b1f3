# install: claude-agent-sdk openinference-instrumentation-claude-agent-sdk
# runs: ClaudeAgentSDK.ClaudeSDKClient.receive_response
# tools: mcp__weather__get_weather
# lacks: true output
# note: doubtful count: calls
import asyncio

import claude_agent_sdk as sdk
from common import QUESTION, start_tracing
from openinference.instrumentation.claude_agent_sdk import ClaudeAgentSDKInstrumentor

ClaudeAgentSDKInstrumentor().instrument(tracer_provider=start_tracing())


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
