/** Gives the cluster tests their KUBECONFIG. */
export default function setup() {
  process.env.KUBECONFIG = process.env.OFFSHOOT_TEST_KUBECONFIG;
}
