"use client";
import { LogIn, LogOut } from "lucide-react";
import { signIn } from "next-auth/react";
import { useEffect, useState, type ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { useHydrated } from "@/components/ui/time";
import { leave } from "./leave";

interface SignInProps {
  provider: { type: string; name: string };
  /** The page to open after signing in. */
  page: string;
  origin: string | undefined;
  label?: string;
}

/** A fragment never reaches the server. The browser has carried it here through the redirect. */
const withFragment = (page: string): string => (page.includes("#") ? page : page + location.hash);

/** The field of a sign-in form that says which page to open afterwards. */
export function CallbackField({ page }: { page: string }): ReactNode {
  return <input type="hidden" name="callbackUrl" value={useHydrated() ? withFragment(page) : page} />;
}

function useBusy(): [boolean, (work: () => Promise<unknown>) => void] {
  const [busy, setBusy] = useState(false);
  // Until the page has come alive, a click would be lost.
  const alive = useHydrated();
  useEffect(() => {
    // Back brings the page up as it was left.
    const reset = (): void => setBusy(false);
    addEventListener("pageshow", reset);
    return () => removeEventListener("pageshow", reset);
  }, []);
  return [
    busy || !alive,
    (work) => {
      setBusy(true);
      // Loading the page again shows whatever is wrong with the server.
      work().catch(() => location.reload());
    },
  ];
}

export function SignInButton({ provider, page, origin, label }: SignInProps): ReactNode {
  const [busy, run] = useBusy();
  useEffect(() => {
    // The provider sends people back to this one address, and their cookies have to be there.
    if (origin && origin !== location.origin)
      location.replace(origin + location.pathname + location.search + location.hash);
  }, [origin]);
  const start = (): void => run(() => signIn(provider.type, { callbackUrl: withFragment(page) }));
  return (
    <Button look="primary" icon={LogIn} autoFocus busy={busy} className="w-full" onClick={start}>
      <span className="truncate">{label ?? `Sign in with ${provider.name}`}</span>
    </Button>
  );
}

export function SignOutButton(): ReactNode {
  const [busy, run] = useBusy();
  return (
    <Button icon={LogOut} busy={busy} className="w-full" onClick={() => run(leave)}>
      Sign out
    </Button>
  );
}
