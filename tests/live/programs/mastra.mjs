// install: @mastra/core @mastra/observability @mastra/otel-exporter @opentelemetry/exporter-trace-otlp-proto @ai-sdk/openai zod
import { openai } from '@ai-sdk/openai';
import { Mastra } from '@mastra/core';
import { Agent } from '@mastra/core/agent';
import { createTool } from '@mastra/core/tools';
import { Observability } from '@mastra/observability';
import { OtelExporter } from '@mastra/otel-exporter';
import { z } from 'zod';

const get_weather = createTool({
  id: 'get_weather',
  description: 'Gives the weather.',
  inputSchema: z.object({ city: z.string() }),
  execute: async () => 'sunny',
});
const forecaster = new Agent({
  id: 'forecaster',
  name: 'forecaster',
  instructions: 'Forecast.',
  model: openai.chat('gpt-5-mini'),
  tools: { get_weather },
});
const endpoint = `${process.env.OTEL_EXPORTER_OTLP_ENDPOINT}/v1/traces`;
const exporter = new OtelExporter({ provider: { custom: { endpoint, protocol: 'http/protobuf' } } });
const observability = new Observability({
  configs: { otel: { serviceName: 'support', exporters: [exporter] } },
});
const mastra = new Mastra({ agents: { forecaster }, observability });
await mastra.getAgent('forecaster').generate('What is the weather in Oslo?');
await new Promise((done) => setTimeout(done, 1000));
await observability.shutdown();
