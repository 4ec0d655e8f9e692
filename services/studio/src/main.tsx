import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/jetbrains-mono/wght.css";
import "@mantine/core/styles.css";
import "@mantine/notifications/styles.css";
import "./theme.css";
import "./ui/ui.css";
import { MantineProvider } from "@mantine/core";
import { Notifications } from "@mantine/notifications";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { queryClient } from "./api/queries.ts";
import { Screens } from "./screens.tsx";
import { Shell } from "./shell/shell.tsx";
import { SignedIn } from "./shell/sign-in.tsx";
import { theme } from "./theme.ts";
import { DialogHost } from "./ui/dialog.tsx";

createRoot(document.getElementById("root") as HTMLElement).render(
  <MantineProvider theme={theme} defaultColorScheme="auto">
    <QueryClientProvider client={queryClient}>
      <Notifications position="bottom-right" />
      <SignedIn>
        <Shell>
          <Screens />
        </Shell>
        <DialogHost />
      </SignedIn>
    </QueryClientProvider>
  </MantineProvider>,
);
