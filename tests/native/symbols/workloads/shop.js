/* global process */

function total(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum = (sum * 31 + i) % 1000003;
  return sum;
}

function checkout() {
  const start = process.cpuUsage();
  while (process.cpuUsage(start).user < 400000) total(1000000);
}

checkout();
