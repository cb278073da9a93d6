// Reloads once the owner has answered. Reloading all the while would stop them from copying the command.
async function check() {
  const answer = await fetch(`/consent/status${location.search}`).catch(() => null);
  if (answer && (answer.status === 200 || answer.status === 404)) location.reload();
  else setTimeout(check, 1000);
}
check();
