// Response types of the admin API. Times are in seconds.

export type CounterMap = Record<string, number>;

/** `counts` has one more element than `bounds`: the last bucket has no upper bound. */
export interface Histogram {
  bounds: number[];
  counts: number[];
}

export interface Cluster {
  self: string;
  nodes: Record<string, { address: string; standby_reason?: string }>;
  universes: Record<string, { node: string } | null>;
}

export interface Queue {
  name: string;
  paused: boolean;
  tickets: number;
  players: number;
  longest_wait: number;
  usual_wait: number | null;
  held_by: { kind: string; tickets: number; example: string }[];
  matches: number;
  waits: Histogram;
}

export interface Funnel {
  searched: number;
  matched: number;
  sent: number;
  arrived: number;
  started: number;
  lost_searching: CounterMap;
  lost_traveling: CounterMap;
  absent: CounterMap;
}

export interface Teleports {
  calls: number;
  retries: number;
  results: CounterMap;
  given_up: CounterMap;
  became_stuck: number;
  stuck: number;
  departure_times: Histogram;
}

/** Selects the servers that match every field that is set. */
export interface Drain {
  version?: string | null;
  place?: string | null;
  server?: string | null;
}

export interface ServerGroup {
  place: string;
  version: string;
  servers: number;
  players: number;
  draining: number;
}

export interface Server {
  id: string;
  place: string;
  version: string;
  reserved: boolean;
  draining: boolean;
  players: number;
  match: string | null;
  age: number;
}

export interface Match {
  id: string;
  queue: string;
  server: string;
  started: boolean;
  seats: number;
  players: number;
  age: number;
}

export interface TimelineEntry {
  age: number;
  step: string;
  user: string | null;
  server: string | null;
  match: string | null;
  place: string | null;
  call: number | null;
  reason: string | null;
  text: string | null;
}

export interface Timeline {
  remembers: number;
  entries: TimelineEntry[];
}

export interface Overview {
  uptime: number;
  queues: Queue[];
  funnel: Funnel;
  teleports: Teleports;
  stuck: { user: string; server: string; age: number; message: string }[];
  failures: TimelineEntry[];
  servers: {
    count: number;
    players: number;
    draining: number;
    groups: ServerGroup[];
    rows: Server[];
  };
  drains: (Drain & { servers: number; players: number; matches: number })[];
  matches: {
    gathering: number;
    running: number;
    started: number;
    ended: CounterMap;
    rows: Match[];
  };
}
