// install: @openai/agents @arizeai/openinference-instrumentation-openai-agents @opentelemetry/sdk-node zod
import { OpenAIAgentsInstrumentation } from '@arizeai/openinference-instrumentation-openai-agents';
import * as agents from '@openai/agents';
import { NodeSDK } from '@opentelemetry/sdk-node';
import { z } from 'zod';

const sdk = new NodeSDK();
sdk.start();
new OpenAIAgentsInstrumentation().manuallyInstrument(agents);

const weather = agents.tool({
  name: 'get_weather',
  description: 'Gives the weather.',
  parameters: z.object({ city: z.string() }),
  execute: async () => 'sunny',
});
const agent = new agents.Agent({ name: 'forecaster', model: 'gpt-5-mini', tools: [weather] });
await agents.run(agent, 'What is the weather in Oslo?');
await sdk.shutdown();
