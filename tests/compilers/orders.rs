mod shop {
    #[inline(never)]
    pub fn price(order: u64) -> u64 {
        std::hint::black_box(order) * 3
    }

    #[inline(never)]
    pub fn keep_receipt() {
        std::hint::black_box(Box::leak(vec![1u8; 5000].into_boxed_slice()));
    }

    #[inline(never)]
    pub fn check(order: u64) {
        if order % 10 == 0 {
            std::panic::resume_unwind(Box::new(order));
        }
    }
}

fn main() {
    let mut total = 0;
    for order in 0..100 {
        if std::panic::catch_unwind(|| shop::check(order)).is_ok() {
            total += shop::price(order);
        }
    }
    std::thread::spawn(shop::keep_receipt).join().unwrap();
    println!("{total}");
}
