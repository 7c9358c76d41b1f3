// install: @strands-agents/sdk openai@6 @opentelemetry/api@1.9.0 @opentelemetry/sdk-node@0.219 zod
import { NodeSDK } from '@opentelemetry/sdk-node';
import { Agent, tool } from '@strands-agents/sdk';
import { OpenAIModel } from '@strands-agents/sdk/models/openai';
import { z } from 'zod';

const sdk = new NodeSDK();
sdk.start();

const weather = tool({
  name: 'get_weather',
  description: 'Gives the weather.',
  inputSchema: z.object({ city: z.string() }),
  callback: () => 'sunny',
});
const model = new OpenAIModel({ api: 'chat', modelId: 'gpt-5-mini' });
await new Agent({ name: 'forecaster', model, tools: [weather] }).invoke('What is the weather in Oslo?');
await sdk.shutdown();
