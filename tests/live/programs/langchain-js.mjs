// install: langchain @langchain/core @langchain/openai @arizeai/openinference-instrumentation-langchain @opentelemetry/sdk-node zod
import { LangChainInstrumentation } from '@arizeai/openinference-instrumentation-langchain';
import * as callbacks from '@langchain/core/callbacks/manager';
import { ChatOpenAI } from '@langchain/openai';
import { NodeSDK } from '@opentelemetry/sdk-node';
import { createAgent, tool } from 'langchain';
import { z } from 'zod';

const sdk = new NodeSDK();
sdk.start();
new LangChainInstrumentation().manuallyInstrument(callbacks);

const weather = tool(() => 'sunny', { name: 'get_weather', schema: z.object({ city: z.string() }) });
const model = new ChatOpenAI({ model: 'gpt-5-mini' });
const agent = createAgent({ model, tools: [weather], name: 'forecaster' });
await agent.invoke({ messages: 'What is the weather in Oslo?' });
await new Promise((done) => setTimeout(done, 500)); // Its callbacks run in the background.
await sdk.shutdown();
