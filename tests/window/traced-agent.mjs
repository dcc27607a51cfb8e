// An agent of one model call and one failing tool, traced with the OpenTelemetry SDK.

import { ROOT_CONTEXT, SpanStatusCode, trace } from "@opentelemetry/api";
import { NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";

/** Each span goes in a request of its own. */
export async function runAgent(name, exporter) {
  const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  const start = (operation, attributes, parent) =>
    provider
      .getTracer("agent")
      .startSpan(
        operation,
        { attributes: { "gen_ai.operation.name": operation, ...attributes } },
        parent ? trace.setSpan(ROOT_CONTEXT, parent) : ROOT_CONTEXT,
      );

  const agent = start("invoke_agent", { "gen_ai.agent.name": name });
  start("chat", { "gen_ai.request.model": "gpt-4o-mini", "gen_ai.usage.input_tokens": 120 }, agent).end();
  const tool = start("execute_tool", { "gen_ai.tool.name": "get_order" }, agent);
  tool.recordException(new RangeError("no such order"));
  tool.setStatus({ code: SpanStatusCode.ERROR }).end();
  agent.end();
  await provider.forceFlush();
  await provider.shutdown();
}
