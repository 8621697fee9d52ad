/** What with-lab.sh puts in the environment. */
export const { LAB, GITEA, REGISTRY, LAB_PASSWORD, DOCKER_CONFIG } = process.env as Record<string, string>;
