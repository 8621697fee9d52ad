export async function leave(): Promise<void> {
  // Every page offers this, and none should wait for its library.
  const { signOut } = await import("next-auth/react");
  await signOut({ redirect: false });
  location.replace("/sign-in");
}
