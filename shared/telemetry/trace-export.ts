import type { Tracer } from "@opentelemetry/api";
import { setGlobalErrorHandler } from "@opentelemetry/core";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import {
  BatchSpanProcessor,
  ParentBasedSampler,
  RandomIdGenerator,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from "@opentelemetry/sdk-trace";
import type { Logger } from "pino";
import manifest from "../../package.json" with { type: "json" };

const WARN_EVERY_MS = 60_000;

export interface TraceExport {
  tracer: Tracer;
  /** An id for a span that is recorded only after its children. */
  reserveId(): string;
  /** The next span that starts gets this id. */
  assignId(id: string | undefined): void;
  close(): Promise<void>;
}

/** Spans leave in batches, over OTLP/HTTP. Those that do not fit the buffer are dropped, so work never waits for them. */
export function openExport({ url, ratio, log }: { url: string; ratio: number; log: Logger }): TraceExport {
  let warnedAt = Number.NEGATIVE_INFINITY;
  function warn(error: unknown): void {
    if (performance.now() - warnedAt < WARN_EVERY_MS) return;
    warnedAt = performance.now();
    const { message, code } = error as NodeJS.ErrnoException;
    log.warn({ cause: message || code }, "Traces could not be sent, and were dropped");
  }
  setGlobalErrorHandler(warn);

  const random = new RandomIdGenerator();
  let nextId: string | undefined;
  const exporter = new OTLPTraceExporter({ url });
  const provider = new TracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ "service.name": "logicrail", "service.version": manifest.version }))
      .merge(detectResources({ detectors: [envDetector] })),
    sampler: new ParentBasedSampler({ root: new TraceIdRatioBasedSampler(ratio) }),
    idGenerator: {
      generateTraceId: random.generateTraceId,
      generateSpanId() {
        const id = nextId ?? random.generateSpanId();
        nextId = undefined;
        return id;
      },
    },
    spanProcessors: [
      new BatchSpanProcessor({
        exporter,
        scheduledDelayMillis: 1_000,
        maxExportBatchSize: 2_048,
        maxQueueSize: 32_768,
      }),
    ],
  });
  return {
    tracer: provider.getTracer("logicrail"),
    reserveId: random.generateSpanId,
    assignId(id) {
      nextId = id;
    },
    close: () => provider.shutdown().catch(warn),
  };
}
