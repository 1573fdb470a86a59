// Keeps the collector, the scheduler, the vDSO and growing stacks busy.
package main

import (
	"sync"
	"time"
)

type tree struct{ left, right *tree }

//go:noinline
func grow(depth int) *tree {
	if depth == 0 {
		time.Now()
		return nil
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

//go:noinline
func plant(done *sync.WaitGroup) {
	grow(15)
	done.Done()
}

func main() {
	for round := 0; round < 50; round++ {
		var done sync.WaitGroup
		for i := 0; i < 4; i++ {
			done.Add(1)
			go plant(&done)
		}
		done.Wait()
	}
}
