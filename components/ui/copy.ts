import { toast } from "sonner";

export async function copyText(text: string, what: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    toast.success(`Copied ${what}`);
  } catch {
    toast.error(`The browser did not let Offshoot copy ${what}`, {
      description: "Allow the clipboard for this site. Browsers offer it only over https and on localhost.",
      duration: Infinity,
    });
  }
}
