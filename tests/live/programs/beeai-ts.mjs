// install: --legacy-peer-deps beeai-framework@0.1.13 @arizeai/openinference-instrumentation-beeai @opentelemetry/sdk-node @ai-sdk/openai@1 zod@3
// runs: beeai-framework-main
// tools: getWeather finalAnswer
// lacks: cache counts
import { BeeAIInstrumentation } from '@arizeai/openinference-instrumentation-beeai';
import { NodeSDK } from '@opentelemetry/sdk-node';
import * as beeai from 'beeai-framework';
import { OpenAIChatModel } from 'beeai-framework/adapters/openai/backend/chat';
import { ToolCallingAgent } from 'beeai-framework/agents/toolCalling/agent';
import { UnconstrainedMemory } from 'beeai-framework/memory/unconstrainedMemory';
import { DynamicTool, StringToolOutput } from 'beeai-framework/tools/base';
import { z } from 'zod';

const instrumentation = new BeeAIInstrumentation();
const sdk = new NodeSDK({ instrumentations: [instrumentation] });
sdk.start();
instrumentation.manuallyInstrument(beeai);

const weather = new DynamicTool({
  name: 'get_weather',
  description: 'Gives the weather.',
  inputSchema: z.object({ city: z.string() }),
  handler: async () => new StringToolOutput('sunny'),
});
const agent = new ToolCallingAgent({
  llm: new OpenAIChatModel('gpt-5-mini', {}, { baseURL: process.env.OPENAI_BASE_URL }),
  memory: new UnconstrainedMemory(),
  tools: [weather],
  meta: { name: 'forecaster', description: 'Tells the weather.' },
});
console.log((await agent.run({ prompt: 'What is the weather in Oslo?' })).result.text);
await sdk.shutdown();
