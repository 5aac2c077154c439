// A mix of what scripts do, for Duktape, which speaks ECMAScript 5. Evaluates to a function that
// does `rounds` rounds of it and returns a checksum.
/* eslint-disable no-var */
(function () {
  var seed = 1;

  /** @param {number} limit @returns {number} */
  function random(limit) {
    seed = (seed * 16807) % 2147483647;
    return seed % limit;
  }

  /** @param {number} n @returns {number} */
  function fibonacci(n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
  }

  /** @returns {number} */
  function sortNumbers() {
    var numbers = [];
    for (var i = 0; i < 300; i++) numbers.push(random(100000));
    numbers.sort(function (a, b) {
      return a - b;
    });
    return numbers[150];
  }

  /** @returns {number} */
  function countWords() {
    var words = [];
    for (var i = 0; i < 300; i++) words.push('w' + random(200).toString(16));
    var counts = {};
    var found = words.join(' ').replace(/w([a-f])/g, '$1x').split(' ');
    found.forEach(function (word) {
      counts[word] = (counts[word] || 0) + 1;
    });
    return Object.keys(counts).length;
  }

  /** @returns {number} */
  function copyOrders() {
    var orders = [];
    for (var i = 0; i < 60; i++) {
      orders.push({id: i, price: random(10000), tags: ['a', 'b' + i], paid: i % 2 === 0});
    }
    return JSON.parse(JSON.stringify(orders)).reduce(function (sum, order) {
      return order.paid ? sum + order.price : sum;
    }, 0);
  }

  /** @returns {number} */
  function sieve() {
    var composite = [];
    var primes = 0;
    for (var i = 2; i < 2000; i++) {
      if (composite[i]) continue;
      primes++;
      for (var j = i * i; j < 2000; j += i) composite[j] = true;
    }
    return primes;
  }

  /** Duktape throws by longjmp. @returns {number} */
  function catchErrors() {
    var caught = 0;
    for (var i = 0; i < 20; i++) {
      try {
        JSON.parse(i % 2 ? '{"broken": ' : '[1]');
      } catch (error) {
        if (error instanceof SyntaxError) caught++;
      }
    }
    return caught;
  }

  return function (/** @type {number} */ rounds) {
    var checksum = 0;
    for (var i = 0; i < rounds; i++) {
      checksum += fibonacci(16) + sortNumbers() + countWords() + copyOrders() + sieve();
      checksum = (checksum + catchErrors()) % 1000000007;
    }
    return checksum;
  };
})();
