// install: ai @ai-sdk/openai @lmnr-ai/lmnr zod
import { openai } from '@ai-sdk/openai';
import { Laminar, LaminarAiSdkTelemetry } from '@lmnr-ai/lmnr';
import { generateText, registerTelemetry, stepCountIs, tool } from 'ai';
import { z } from 'zod';

const httpPort = Number(new URL(process.env.OTEL_EXPORTER_OTLP_ENDPOINT).port);
Laminar.initialize({ projectApiKey: 'none', baseUrl: 'http://127.0.0.1', httpPort, forceHttp: true });
registerTelemetry(new LaminarAiSdkTelemetry());
await generateText({
  model: openai('gpt-5-mini'),
  prompt: 'What is the weather in Oslo?',
  tools: { get_weather: tool({ inputSchema: z.object({ city: z.string() }), execute: () => 'sunny' }) },
  stopWhen: stepCountIs(5),
  telemetry: { functionId: 'forecaster' },
});
await Laminar.shutdown();
