# The smallest library that has something for each part of the reader.
.text
.balign 2
.globl even, odd, datum
.type even, @function
even: ret
.size even, 1
.type odd, @function
odd: ret
.size odd, 1

.section greeting, "a"
.type datum, @object
datum: .ascii "hello"
