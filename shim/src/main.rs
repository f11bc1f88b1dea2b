fn main() {
    skill_evo_hook::run_hook()
}
