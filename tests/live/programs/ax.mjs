// install: @ax-llm/ax @opentelemetry/api @opentelemetry/sdk-node
// runs:
// lacks: cached input
// note: counts disagree: total_tokens
// answer: Answer: It is sunny in Oslo.
import { ai, ax } from '@ax-llm/ax';
import { trace } from '@opentelemetry/api';
import { NodeSDK } from '@opentelemetry/sdk-node';

const sdk = new NodeSDK();
sdk.start();

const tracer = trace.getTracer('support');
const llm = ai({
  name: 'openai',
  apiKey: 'none',
  apiURL: process.env.OPENAI_BASE_URL,
  config: { model: 'gpt-5-mini' },
  options: { tracer },
});
const weather = {
  name: 'get_weather',
  description: 'Gives the weather.',
  parameters: { type: 'object', properties: { city: { type: 'string', description: 'Where.' } } },
  func: () => 'sunny',
};
await ax('question:string -> answer:string').forward(
  llm,
  { question: 'What is the weather in Oslo?' },
  { functions: [weather], tracer, traceLabel: 'forecaster' },
);
await sdk.shutdown();
