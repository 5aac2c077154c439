// Writes Go's own profiles into the current folder: six of a heap that keeps one more MiB each
// time, and one of the CPU.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"syscall"
)

var kept [6][]byte

//go:noinline
func hoard(round int) { kept[round] = make([]byte, 1<<20) }

//go:noinline
func spin() (sum int) {
	for usage := (syscall.Rusage{}); usage.Utime.Nano() < 3e8; syscall.Getrusage(0, &usage) {
		for i := 0; i < 1e7; i++ {
			sum += i ^ sum
		}
	}
	return sum
}

func create(name string) *os.File {
	file, err := os.Create(name)
	if err != nil {
		panic(err)
	}
	return file
}

func main() {
	runtime.MemProfileRate = 1
	for round := range kept {
		hoard(round)
		runtime.GC()
		pprof.WriteHeapProfile(create(fmt.Sprintf("heap%d.pprof", round)))
	}
	pprof.StartCPUProfile(create("cpu.out"))
	spin()
	pprof.StopCPUProfile()
}
