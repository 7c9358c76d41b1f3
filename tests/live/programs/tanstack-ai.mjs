// install: @tanstack/ai @tanstack/ai-openai @opentelemetry/api @opentelemetry/sdk-node zod
// runs: 'chat gpt-5-mini'
import { trace } from '@opentelemetry/api';
import { NodeSDK } from '@opentelemetry/sdk-node';
import { chat, toolDefinition } from '@tanstack/ai';
import { otelMiddleware } from '@tanstack/ai/middlewares/otel';
import { openaiText } from '@tanstack/ai-openai';
import { z } from 'zod';

const sdk = new NodeSDK();
sdk.start();

const weather = toolDefinition({
  name: 'get_weather',
  description: 'Gives the weather.',
  inputSchema: z.object({ city: z.string() }),
}).server(() => 'sunny');
await chat({
  adapter: openaiText('gpt-5-mini'),
  messages: [{ role: 'user', content: 'What is the weather in Oslo?' }],
  tools: [weather],
  middleware: [otelMiddleware({ tracer: trace.getTracer('support') })],
  threadId: 'one',
  stream: false,
});
await sdk.shutdown();
