export { default } from "@/app/(dashboard)/environments/[name]/not-found";
