// install: @voltagent/core ai@6 @opentelemetry/exporter-trace-otlp-proto@0.207 @opentelemetry/sdk-trace-base@2.2 zod
// note: doubtful count: calls
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { Agent, VoltAgentObservability, createTool } from '@voltagent/core';
import { z } from 'zod';

const processor = new BatchSpanProcessor(new OTLPTraceExporter());
const weather = createTool({
  name: 'get_weather',
  description: 'Gives the weather.',
  parameters: z.object({ city: z.string() }),
  execute: async () => 'sunny',
});
const agent = new Agent({
  name: 'forecaster',
  instructions: 'Forecast.',
  model: 'openai/gpt-5-mini',
  tools: [weather],
  observability: new VoltAgentObservability({ spanProcessors: [processor] }),
});
await agent.generateText('What is the weather in Oslo?');
await processor.shutdown();
process.exit();
