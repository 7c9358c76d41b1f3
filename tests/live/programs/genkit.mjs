// install: genkit @genkit-ai/compat-oai @opentelemetry/exporter-trace-otlp-proto@0.52
import { openAI } from '@genkit-ai/compat-oai/openai';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { genkit, z } from 'genkit';
import { enableTelemetry } from 'genkit/tracing';

const processor = new BatchSpanProcessor(new OTLPTraceExporter());
await enableTelemetry({ spanProcessors: [processor] });

const ai = genkit({ plugins: [openAI()] });
const weather = ai.defineTool(
  { name: 'get_weather', description: 'Weather', inputSchema: z.object({ city: z.string() }) },
  async () => 'sunny',
);
const forecaster = ai.defineFlow('forecaster', async (prompt) => {
  return (await ai.generate({ model: openAI.model('gpt-5-mini'), prompt, tools: [weather] })).text;
});
await forecaster('What is the weather in Oslo?');
await processor.shutdown();
