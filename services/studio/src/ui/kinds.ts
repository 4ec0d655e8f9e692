import {
  CalendarClock,
  Database,
  FolderInput,
  FolderOpen,
  Globe,
  type LucideIcon,
  Mail,
  Play,
  Radio,
  Rows3,
  Siren,
  Split,
  Zap,
} from "lucide-react";
import type { TriggerType } from "../../../../shared/model/execution.ts";

export interface Kind {
  label: string;
  icon: LucideIcon;
}

/** By their `type` in the project file. */
export const TRIGGER_KINDS = {
  http: { label: "HTTP route", icon: Globe },
  schedule: { label: "Schedule", icon: CalendarClock },
  kafka: { label: "Kafka topic", icon: Rows3 },
  file: { label: "File drop", icon: FolderInput },
  event: { label: "Event", icon: Radio },
  failure: { label: "Failure", icon: Siren },
} satisfies Record<string, Kind>;

export const AGENT_KINDS = {
  http: { label: "HTTP service", icon: Globe },
  database: { label: "Database", icon: Database },
  files: { label: "File storage", icon: FolderOpen },
  mail: { label: "Mail server", icon: Mail },
  kafka: { label: "Kafka cluster", icon: Rows3 },
} satisfies Record<string, Kind>;

/** What started an execution. */
export const STARTS: Record<TriggerType, Kind> = {
  ApiRoute: TRIGGER_KINDS.http,
  Subscriber: TRIGGER_KINDS.kafka,
  ScheduledJob: TRIGGER_KINDS.schedule,
  File: TRIGGER_KINDS.file,
  Event: TRIGGER_KINDS.event,
  Failure: TRIGGER_KINDS.failure,
  Invoke: { label: "Invoked by logic", icon: Split },
  Manual: { label: "Manual run", icon: Play },
};

/** A draft may name a type that does not exist. */
export const kindOf = (kinds: Record<string, Kind>, type: string): Kind =>
  (Object.hasOwn(kinds, type) && kinds[type]) || { label: type, icon: Zap };
