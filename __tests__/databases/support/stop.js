export default async function tearDownServers() {
  await globalThis.stopServers?.()
}
