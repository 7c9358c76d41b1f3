// install: --legacy-peer-deps langchain @langchain/core @langchain/langgraph @langchain/anthropic langwatch zod @opentelemetry/sdk-node @opentelemetry/api @opentelemetry/context-async-hooks @opentelemetry/sdk-trace-web @opentelemetry/context-zone
import { ChatAnthropic } from '@langchain/anthropic';
import { createAgent, tool } from 'langchain';
import { LangWatchCallbackHandler } from 'langwatch/observability/instrumentation/langchain';
import { setupObservability } from 'langwatch/observability/node';
import { z } from 'zod';

const langwatch = { apiKey: 'none', endpoint: process.env.OTEL_EXPORTER_OTLP_ENDPOINT };
const observability = setupObservability({ serviceName: 'support', langwatch });

const weather = tool(() => 'sunny', { name: 'get_weather', schema: z.object({ city: z.string() }) });
const model = new ChatAnthropic({ model: 'claude-sonnet-4-6' });
const agent = createAgent({ model, tools: [weather], name: 'forecaster' });
await agent.invoke({ messages: 'What is the weather in Oslo?' }, { callbacks: [new LangWatchCallbackHandler()] });
await new Promise((done) => setTimeout(done, 500)); // Its callbacks run in the background.
await observability.shutdown();
