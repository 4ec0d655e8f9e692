CREATE TABLE orders (
  id text PRIMARY KEY,
  customer text NOT NULL,
  cents bigint NOT NULL,
  team text,
  -- The execution that stored the order.
  execution uuid NOT NULL
);
