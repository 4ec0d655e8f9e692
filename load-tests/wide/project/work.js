// The work itself, which Logicrail's logic and Restate's handlers both import.

/** @param {{ lines: { quantity: number, cents: number }[] }} order */
export function totalOf({ lines }) {
  let cents = 0;
  for (const line of lines) cents += line.quantity * line.cents;
  return cents;
}

/** @param {number} cents */
export const addFee = (cents) => cents + 1;

/** @param {number} below */
export function countPrimes(below) {
  let count = 0;
  for (let number = 2; number < below; number++) {
    let divisor = 2;
    while (divisor * divisor <= number && number % divisor !== 0) divisor++;
    if (divisor * divisor > number) count++;
  }
  return count;
}
