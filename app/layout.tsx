import { GeistMono } from "geist/font/mono";
import { GeistSans } from "geist/font/sans";
import { cookies } from "next/headers";
import type { ReactNode } from "react";
import { readTheme, themeCookie } from "@/components/shell/theme";
import { ServerTime } from "@/components/ui/time";
import "./globals.css";

// The Content-Security-Policy's nonce differs for each request.
export const dynamic = "force-dynamic";

export default async function RootLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const theme = readTheme((await cookies()).get(themeCookie)?.value);
  // eslint-disable-next-line react-hooks/purity -- A server component renders once for each request.
  const now = Date.now();
  return (
    <html lang="en" data-theme={theme} className={`${GeistSans.variable} ${GeistMono.variable}`}>
      <body>
        <ServerTime now={now}>{children}</ServerTime>
      </body>
    </html>
  );
}
