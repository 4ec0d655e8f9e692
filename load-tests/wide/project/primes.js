import { countPrimes } from "./work.js";

export const main = ({ below }) => ({ primes: countPrimes(below) });
