import { Button, PasswordInput, TextInput } from "@mantine/core";
import { useDocumentTitle, useWindowEvent } from "@mantine/hooks";
import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Session } from "../../../../shared/api/access.ts";
import { api, CSRF_KEY } from "../api/client.ts";
import { hasStatus, queryClient, SESSION_KEY } from "../api/queries.ts";
import { SessionContext } from "../api/session.ts";
import { Loaded, Notice } from "../ui/states.tsx";
import logo from "./logo.svg";

const LINK = "#sign-in=";
let linkError: Error | undefined;

async function signIn(body: object): Promise<Session> {
  const { csrfToken, ...session } = await api<Session & { csrfToken: string }>("/session", { body });
  localStorage.setItem(CSRF_KEY, csrfToken);
  // What the last user loaded is not for this one.
  queryClient.removeQueries({ queryKey: ["api"] });
  return session;
}

async function readSession(): Promise<Session | null> {
  if (location.hash.startsWith(LINK)) {
    const code = location.hash.slice(LINK.length);
    history.replaceState(null, "", location.pathname + location.search);
    await signIn({ code }).catch((error: Error) => {
      linkError = error;
    });
  }
  if (!localStorage.getItem(CSRF_KEY)) return null;
  return api<Session>("/session").catch((error: Error) => (hasStatus(error, 401) ? null : Promise.reject(error)));
}

export async function signOut(): Promise<void> {
  await api("/session", { method: "DELETE" });
  localStorage.removeItem(CSRF_KEY);
  linkError = undefined;
  queryClient.setQueryData(SESSION_KEY, null);
}

function SignInForm(): ReactNode {
  useDocumentTitle("Sign in · Logicrail");
  const submit = useMutation({
    mutationFn: signIn,
    onSuccess: (session) => queryClient.setQueryData(SESSION_KEY, session),
  });
  const error = submit.error ?? linkError;
  return (
    <main className="sign-in">
      <form
        className="card column"
        onSubmit={(event) => {
          event.preventDefault();
          submit.mutate(Object.fromEntries(new FormData(event.currentTarget)));
        }}
      >
        <img src={logo} alt="" width={36} />
        <h1>Sign in to Logicrail</h1>
        <TextInput name="name" label="Name" autoComplete="username" required withAsterisk={false} />
        <PasswordInput name="password" label="Password" autoComplete="current-password" required withAsterisk={false} />
        {error && <Notice tone="bad">{error.message}</Notice>}
        <Button type="submit" size="sm" loading={submit.isPending}>
          Sign in
        </Button>
        <p className="muted">
          On the server's own machine, <code className="mono">logicrail studio</code> prints a link that signs you in.
        </p>
      </form>
    </main>
  );
}

export function SignedIn({ children }: { children: ReactNode }): ReactNode {
  const query = useQuery({ queryKey: SESSION_KEY, queryFn: readSession });
  useWindowEvent("hashchange", () => location.hash.startsWith(LINK) && query.refetch());
  if (query.data) return <SessionContext value={query.data}>{children}</SessionContext>;
  return <Loaded query={query}>{() => <SignInForm />}</Loaded>;
}
