// install: @cline/sdk
// runs: cline
import { ClineCore, createClineTelemetryServiceMetadata, createConfiguredTelemetryHandle, createTool } from '@cline/sdk';

const otel = createConfiguredTelemetryHandle({
  enabled: true,
  serviceName: 'support',
  otlpEndpoint: process.env.OTEL_EXPORTER_OTLP_ENDPOINT,
  otlpProtocol: 'http/json',
  logsExporter: 'otlp',
  tracesExporter: 'otlp',
  metadata: createClineTelemetryServiceMetadata(),
});
const weather = createTool({
  name: 'get_weather',
  description: 'Gives the weather.',
  inputSchema: { type: 'object', properties: { city: { type: 'string' } } },
  execute: async () => 'sunny',
});
const cline = await ClineCore.create({ clientName: 'support', backendMode: 'local', telemetry: otel.telemetry });
await cline.start({
  prompt: 'What is the weather in Oslo?',
  config: {
    providerId: 'openai-compatible',
    modelId: 'gpt-5-mini',
    apiKey: 'none',
    baseUrl: process.env.OPENAI_BASE_URL,
    cwd: process.cwd(),
    systemPrompt: 'Forecast.',
    enableTools: true,
    enableSpawnAgent: false,
    enableAgentTeams: false,
    extraTools: [weather],
  },
});
await cline.dispose();
await otel.flush();
await otel.dispose();
