create table customers (
  id text primary key,
  name text not null,
  email text not null
);
